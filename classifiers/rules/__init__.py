"""One file a cause: each rule's id, explanation, examples, severity and wording."""
