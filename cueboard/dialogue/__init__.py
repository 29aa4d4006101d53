"""Conversations: tracking emotion through them, and replying."""
