"""A store on disk: its layout, locks, settings, builds and database."""
