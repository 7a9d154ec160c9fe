"""Weaviate: the listing of its REST API."""
