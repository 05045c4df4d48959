"""The engine. Everything that compiled code rests on is here, so its source keys the disk cache."""
