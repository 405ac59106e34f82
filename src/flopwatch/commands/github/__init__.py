"""What the workflows in .github do on GitHub."""
