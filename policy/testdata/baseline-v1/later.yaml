version: 2
something: new
