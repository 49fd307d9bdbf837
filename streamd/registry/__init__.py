"""The one way to add, change and remove what users register, for the API and the config alike.

Each change is checked on a draft of the whole catalog, and then stored in one step or not at all.
"""
