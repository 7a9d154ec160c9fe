"""One module for each part of the gate, with its template beside it. `gate/part.py` says what it declares."""
