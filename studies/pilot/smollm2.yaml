# SmolLM2-135M-Instruct at Q8_0, served by llama.cpp. The other settings come from the protocol.
provider: openai
name: SmolLM2-135M-Instruct
