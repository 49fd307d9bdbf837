"""What users register and what streamd tells them, as stored and as sent."""
