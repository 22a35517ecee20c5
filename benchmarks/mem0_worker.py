"""mem0 as a library, with no LLM, behind JSON lines. `speed.py` runs it with the Python in which mem0 is installed."""

import json
import sys
from pathlib import Path

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from mem0 import Memory

MODEL = "Xenova/all-MiniLM-L6-v2"
TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384, "onnx/model.onnx")
store = {"path": str(Path.home() / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
memory = Memory.from_config(
    {
        "embedder": {"provider": "fastembed", "config": {"model": MODEL, "embedding_dims": 384}},
        "vector_store": {"provider": "qdrant", "config": store},
        "llm": {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1:9"}},
    }
)
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "add":
        result = memory.add(request["params"], user_id="u", infer=False)
    else:
        result = memory.search(request["params"], filters={"user_id": "u"}, top_k=10)
    print(json.dumps({"id": request["id"], "result": len(result["results"])}), flush=True)
