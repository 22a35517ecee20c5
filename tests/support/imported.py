"""Reading back what an import has stored."""


def hits(memory, query=None, **arguments):
    return memory.recall(query, limit=100, **arguments).data["hits"]


def statements(memory, query=None, **arguments):
    """Each hit's name, without its number, and value."""
    return sorted((hit["fact"].partition(" ")[2], hit["value"]) for hit in hits(memory, query, **arguments))
