"""The record that a saved table or figure carries: what was asked, of which runs, and with what answer."""
