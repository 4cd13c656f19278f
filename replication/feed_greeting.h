/* Answers the hello that opens a feed: a refusal, the answer to a fence, or a welcome. */
#pragma once

struct feed;

/* On the home loop, unlocked. If the answer has to wait, the phase stays FEED_OWING_ANSWER: call it again. */
void feed_answer_hello(struct feed *feed);
