"""Adds comments to a post, each with the next number. Run as many of these at once as you like.

    DATABASE_URL=postgres://... python comment_numbers.py POST COUNT

It needs: CREATE TABLE comments (post int, number bigint, body text, PRIMARY KEY (post, number));
"""

import os
import sys

import psycopg

import tenure

post, count = map(int, sys.argv[1:])
with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as database, tenure.Client() as client:

    def highest_number() -> int | None:
        print("seeding from the database")
        row = database.execute("SELECT max(number) FROM comments WHERE post = %s", [post]).fetchone()
        return row[0] if row else None

    numbers = client.sequence(f"post/{post}/comments", seed=highest_number)
    for _ in range(count):
        number = numbers.next()
        database.execute("INSERT INTO comments (post, number, body) VALUES (%s, %s, 'Hello')", [post, number])
        print(f"comment {number}")
