"""What happened, with no opinion on whether it was wanted. Nothing here sees the conversation."""

from classifiers.effects.model import Access, Act, Effect, Item, Subject

__all__ = ["Access", "Act", "Effect", "Item", "Subject"]
