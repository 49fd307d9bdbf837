"""What an alert keeps to show what happened: its picture and its clip."""
