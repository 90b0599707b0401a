"""open-instruct's trainer-logprob shards: from bytes to records, to checked slices, to the lake."""
