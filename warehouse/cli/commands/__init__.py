"""One module a command, named for it, each defining `app`. Only the one that is run gets imported."""
