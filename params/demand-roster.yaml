# The bike rentals with a roster. The rentals are real; the three minutes are only an example.
handle_minutes: 3
title: "Bike rentals: the roster, if each took a person three minutes"
