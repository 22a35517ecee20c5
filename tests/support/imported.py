"""Reading back what an import has stored."""


def hits(memory, query=None, **arguments):
    return memory.recall(query, limit=100, **arguments).data["hits"]


def statements(memory, query=None, **arguments):
    """The first word of each hit's subject, which is its topic, and its value."""
    return sorted((hit["fact"].partition(" ")[0], hit["value"]) for hit in hits(memory, query, **arguments))
