"""What the contract allows an audit to say of a sighting, and of a history of runs."""
