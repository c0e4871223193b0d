"""Join a batch to the record: who is who, and what is new of them."""
