"""A user's own BERT-base. xiyi is timed from texts to answers, through its Python package."""
