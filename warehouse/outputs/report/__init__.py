"""One HTML page of a store's results, which needs no server and no network."""
