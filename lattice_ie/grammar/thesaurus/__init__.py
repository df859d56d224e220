"""A thesaurus's labels as a topic grammar."""
