"""A store as it was before an upgrade in place: Parquet, with digests in place of texts."""
