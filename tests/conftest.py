import os
import signal

from hypothesis import HealthCheck, settings

# Tests share the cores through pytest-xdist, so a library's own threads would only fight them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

# A shell's background jobs start with Ctrl-C ignored, and tests of it would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
