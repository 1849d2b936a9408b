"""What holds for every Python test."""

import signal

# Under nohup, or in the background of a shell, these are ignored, and children would inherit that.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
