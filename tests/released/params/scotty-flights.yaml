# Real data: departures from New York's three airports in 2013.
# A flight is unserved when it is cancelled or leaves at least 60 minutes late.
data: flights
timezone: America/New_York
time_column: scheduled
area_column: airport
status_column: outcome
unserved: [cancelled, late]
title: "New York flights: which hours will see long delays?"
request_noun: flight
area_noun: airport
