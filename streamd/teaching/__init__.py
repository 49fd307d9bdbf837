"""Examples and answers: take their pictures, keep them, and choose what to ask about."""
