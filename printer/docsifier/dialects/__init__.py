"""The dialects that come with docsifier."""
