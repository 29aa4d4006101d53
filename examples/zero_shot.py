from transformers import pipeline

import cueboard

LABELS = ["grateful", "angry", "worried"]


class ZeroShot:
    """Asks an entailment model which emotion the words imply."""

    name = "zero-shot"

    def __init__(self):
        self.classify = pipeline("zero-shot-classification", "cross-encoder/nli-deberta-v3-small")

    def vote(self, segment):
        if not segment.transcript:
            return None
        found = self.classify(segment.transcript, LABELS, hypothesis_template="I feel {}.")
        return dict(zip(found["labels"], found["scores"], strict=True))


train, test = "examples/train.csv", "examples/test.csv"
settings = {"method": "quick", "labels": LABELS, "sources": [ZeroShot()]}

first = cueboard.run(train, "out/zero-shot/train", **settings)
print(cueboard.calibrate(first, train, "out/zero-shot/prompts").after.weights)

run = cueboard.run(test, "out/zero-shot/test", prompts="out/zero-shot/prompts", **settings)
for cluster in cueboard.verify(run, test).clusters:
    print(cluster.component, cluster.defect, cluster.clips)
print(cueboard.write_report(run, "out/zero-shot/report").index)
