"""Topic tracking: following topics, given by keywords or examples, through a stream of stories."""
