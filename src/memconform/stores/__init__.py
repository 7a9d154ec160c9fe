"""One folder for each store, with its format, connector and adapter. What they share is directly here."""
