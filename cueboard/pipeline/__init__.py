"""The path of one segment: retrieval, the sources' votes, decision, description and critic."""
