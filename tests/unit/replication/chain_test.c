#include "replication/admission.h"

#include "tests/unit/unit.h"

static struct id id_of(size_t number) {
    return (struct id){{(uint8_t)number}};
}

/* The answer of the last of so many nodes, to a caller that has nothing. */
static struct admission ask_end_of_chain(size_t node_count, enum link_phase phase, struct id caller) {
    struct history history = history_begin(id_of(100), id_of(101));
    struct admitter self = {.standing = STANDS_AS_REPLICA, .link_phase = phase, .history = &history};
    for (size_t i = 1; i <= node_count; i++)
        self.chain = chain_below(&self.chain, id_of(i));
    return admission_decide(&self, &(struct hello){.node_id = caller});
}

static void assert_refusal(struct admission admission, const char *cause) {
    assert_int_equal(admission.verdict, SYNC_REFUSE);
    assert_non_null(strstr(admission.reason, cause));
}

static void a_replica_says_why_it_cannot_serve_another(void **state) {
    (void)state;
    assert_int_equal(ask_end_of_chain(CHAIN_MAX_NODES - 1, LINK_UP, id_of(99)).verdict, SYNC_FULL_UNRELATED);
    assert_refusal(ask_end_of_chain(CHAIN_MAX_NODES, LINK_UP, id_of(99)), "at most 16 nodes");
    assert_refusal(ask_end_of_chain(CHAIN_MAX_NODES, LINK_UP, id_of(1)), "cycle");
    assert_refusal(ask_end_of_chain(2, LINK_SYNCING, id_of(99)), "full sync");
    assert_refusal(ask_end_of_chain(2, LINK_CONNECTING, id_of(99)), "link is down");
}

static void a_chain_that_is_passed_round_a_ring_stops_growing(void **state) {
    (void)state;
    struct chain chain = {0};
    for (size_t i = 0; i < 100; i++)
        chain = chain_below(&chain, id_of(i % 3));
    assert_int_equal(chain.count, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replica_says_why_it_cannot_serve_another),
        cmocka_unit_test(a_chain_that_is_passed_round_a_ring_stops_growing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
