"""Running a job in chunks: here, on local cores or on Dask, and again from where it stopped."""
