"""Files that people bring or cueboard keeps: tables, subtitles, datasets and SQLite."""
