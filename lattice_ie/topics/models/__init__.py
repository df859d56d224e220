"""Topic models: ways to score a story for each topic, and to make posteriors of the scores."""
