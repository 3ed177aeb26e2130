"""Side-by-side timings. Run them on an idle machine: `make bench`, or `make bench ONLY=logs`."""
