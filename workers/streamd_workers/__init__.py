"""The worker: read streams, pick pictures, encode them and remember what they showed."""
