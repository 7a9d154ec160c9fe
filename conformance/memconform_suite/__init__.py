"""The conformance suite. It never imports the reference: every case carries its own answer."""
