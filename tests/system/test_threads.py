"""Clients on different loops see one store, changed in one order."""

from concurrent.futures import ThreadPoolExecutor

CLIENTS = 6


def in_parallel(node, *jobs):
    connections = [node.connect() for _ in jobs]
    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(lambda job, connection: job(connection), jobs, connections))


def test_no_increment_is_lost_or_repeated(pair):
    def count(client):
        return [number for _ in range(50) for number in client.pipeline([("INCR", "n")] * 20)]

    numbers = [number for batch in in_parallel(pair.primary, *[count] * CLIENTS) for number in batch]
    assert sorted(numbers) == list(range(1, CLIENTS * 1000 + 1))
    pair.sync()
    assert pair.replica.call("GET", "n") == str(CLIENTS * 1000).encode()


def test_no_node_shows_half_a_transaction(pair):
    transfer = [("MULTI",), ("INCR", "a"), ("DECR", "b"), ("EXEC",)]
    replica_reader = pair.replica.connect()

    def write(client):
        for _ in range(100):
            client.pipeline(transfer * 10)
        return {0}

    def read(client):
        seen = (reader.call("MGET", "a", "b") for _ in range(500) for reader in (client, replica_reader))
        return {sum(int(number or 0) for number in both) for both in seen}

    assert in_parallel(pair.primary, write, write, read) == [{0}] * 3


def test_readers_that_meet_the_same_due_key_expire_it_once(start_pair):
    pair = start_pair(active_expire_strategy="off")
    reads = [("GET", number) for number in range(3000)]
    pair.primary.pipeline([("SET", key, "v", "PX", 1) for _, key in reads] + [("SET", "last", "v", "PX", 1)])
    while pair.primary.call("EXISTS", "last"):
        pass
    replies = in_parallel(pair.primary, *[lambda client: set(client.pipeline(reads))] * CLIENTS)
    assert replies == [{None}] * CLIENTS
    pair.sync()
    assert [node.info("stats")["expired_keys"] for node in (pair.primary, pair.replica)] == [3001, 3001]
