"""Riley and Armando: a reply from a council of emotions, with or without documents."""
