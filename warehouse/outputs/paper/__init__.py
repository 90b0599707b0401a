"""Tables for papers, and the record by which a saved table or figure is checked later."""
