"""Reading and writing: image encodings, videos, bags, labels and fixations."""
