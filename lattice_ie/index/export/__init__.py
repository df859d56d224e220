"""An index for other programs: tables, and documents for OpenSearch or Elasticsearch."""
