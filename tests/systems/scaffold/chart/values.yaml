largest: 1
