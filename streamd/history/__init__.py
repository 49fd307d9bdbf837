"""What the streams showed: recorded as scenes, kept in LanceDB, and searched afterwards.

LanceDB takes seconds to import, so `async_store` imports the store and what it needs on first use.
"""
