"""A language model in a Transformers directory: tokenization, scoring and generation."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any, Literal, NamedTuple

lazy import transformers
lazy from transformers.models.auto import modeling_auto

from crosslingo.errors import UserError
from crosslingo.language_models.prefix_tree import TokenRequest
from crosslingo.language_models.prompts import Conversation, Reply, flatten_conversation
lazy from crosslingo.language_models import likelihood
lazy from crosslingo.models import pretrained
lazy from crosslingo.models.devices import Device, choose_device

type Architecture = Literal["causal", "masked", "encoder-decoder"]

# Without these, some chat templates open a reasoning block or insert today's date.
CHAT_TEMPLATE_VARIABLES = frozendict(enable_thinking=False, date_string="26 Jul 2024")
FLOAT16_OVERFLOW_FAMILIES = ("gemma", "mt5", "t5", "umt5")


class SentenceScore(NamedTuple):
    log_probability: float
    token_count: int


class LocalModel:
    """Loads its files on first use. Every method returns None for an input that is too long."""

    def __init__(self, directory: Path, threads: int, use_chat_template: bool = True) -> None:
        self.directory, self._threads = directory, threads
        self._use_chat_template = use_chat_template
        self._device: Device | None = None

    def describe_device(self) -> dict[str, str]:
        """Return the `device` and `precision`; nothing if the weights were never loaded."""
        device = self._device
        return {"device": device.name, "precision": device.precision} if device else {}

    def score_sentences(self, sentences: Sequence[str]) -> list[SentenceScore | None]:
        self._require_architecture("`method: likelihood`", "causal", "masked")
        tokenizer, is_masked = self._tokenizer, self._architecture == "masked"
        # lm-evaluation-harness, the source of most published BLiMP scores, prepends this space.
        texts = [sentence if is_masked else f" {sentence}" for sentence in sentences]
        encoding = tokenizer(texts, add_special_tokens=is_masked, return_special_tokens_mask=True)
        sequences = encoding["input_ids"]
        indices = [index for index, ids in enumerate(sequences) if self._fits_context(len(ids))]
        positions = [
            [position for position, is_special in enumerate(mask) if not is_special]
            for mask in encoding["special_tokens_mask"]
        ]
        results: list[SentenceScore | None] = [None] * len(sentences)
        if not (indices := [index for index in indices if positions[index]]):
            return results
        if is_masked:
            scores = likelihood.score_masked(
                self._model,
                [sequences[index] for index in indices],
                [positions[index] for index in indices],
                tokenizer.mask_token_id,
            )
        else:
            bos_id = tokenizer.bos_token_id
            start_id = tokenizer.eos_token_id if bos_id is None else bos_id
            requests = [TokenRequest((start_id, *sequences[index]), 1) for index in indices]
            scores = likelihood.score_causal(self._model, requests)
        for index, score in zip(indices, scores.tolist(), strict=True):
            results[index] = SentenceScore(score, len(positions[index]))
        return results

    def score_replies(
        self, conversations: Sequence[Conversation], replies: Sequence[str]
    ) -> list[list[float] | None]:
        """Return the log-probability of each of `replies` after each conversation."""
        self._require_architecture("`method: prompt`", "causal", "encoder-decoder")
        is_plain = self._architecture == "causal" and not self._is_chat
        replies = [f" {reply}" if is_plain else reply for reply in replies]
        # Without a terminator, `No answer` could never be more probable than `No`.
        reply_ids = self._tokenizer(replies, add_special_tokens=False)["input_ids"]
        if any(other_ids[: len(ids)] == ids for ids, other_ids in permutations(reply_ids, 2)):
            terminator = "\n" if is_plain else self._tokenizer.eos_token
            replies = [reply + terminator for reply in replies]
        contexts = list(map(self._format_conversation, conversations))
        if self._architecture == "causal":
            scores = self._score_causal_continuations(contexts, replies)
        else:
            scores = self._score_decoder_outputs(contexts, replies)
        return [scores.get(index) for index in range(len(contexts))]

    def generate_replies(
        self, conversations: Sequence[Conversation], max_tokens: int
    ) -> Iterator[tuple[int, Reply | None]]:
        """Yield each conversation's index and greedy reply, in any order."""
        self._require_architecture("Translation", "causal", "encoder-decoder")
        tokenizer, model, is_causal = self._tokenizer, self._model, self._architecture == "causal"
        prompts = self._encode_texts(list(map(self._format_conversation, conversations)))
        indices = []
        for index, prompt in enumerate(prompts):
            if self._fits_context(len(prompt) + max_tokens * is_causal):
                indices.append(index)
            else:
                yield index, None
        eos_ids = model.generation_config.eos_token_id
        stop_ids = {tokenizer.eos_token_id, *(eos_ids if isinstance(eos_ids, list) else [eos_ids])}
        if is_causal and not self._is_chat:  # A base model would generate further examples.
            stop_ids |= {
                tokenizer.encode(end, add_special_tokens=False)[-1] for end in ("\n", "\n\n")
            }
        stop_ids.discard(None)
        # Decoding is bound by memory bandwidth, so it takes larger batches than scoring.
        lengths = [len(prompts[index]) // 4 + 1 for index in indices]
        for batch in likelihood.iterate_batches(model, lengths):
            inputs = tokenizer.pad(
                {"input_ids": [prompts[indices[row]] for row in batch]},
                padding_side="left" if is_causal else "right",
                return_tensors="pt",
            ).to(model.device)
            outputs = model.generate(
                **inputs,
                max_new_tokens=max_tokens,
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,
                eos_token_id=sorted(stop_ids),
                pad_token_id=tokenizer.pad_token_id,
            )
            generated_ids = outputs[:, inputs["input_ids"].shape[1] if is_causal else 1 :].tolist()
            for row, ids in zip(batch, generated_ids, strict=True):
                end = next((index for index, token in enumerate(ids) if token in stop_ids), None)
                # The unknown token is kept, so that the translation checks find it.
                yield indices[row], Reply(tokenizer.decode(ids[:end]), is_truncated=end is None)

    def _score_causal_continuations(
        self, contexts: list[str], continuations: list[str]
    ) -> dict[int, list[float]]:
        # As in lm-evaluation-harness, whitespace that ends a context belongs to the continuation.
        context_ids = self._encode_texts([context.rstrip() for context in contexts])
        requests = {}
        for index, (context, prefix) in enumerate(zip(contexts, context_ids, strict=True)):
            sequences = self._encode_texts([context + reply for reply in continuations])
            if self._fits_context(max(map(len, sequences)) - 1):
                requests[index] = [
                    TokenRequest((*prefix, *ids[len(prefix) :]), len(prefix)) for ids in sequences
                ]
        if not requests:
            return {}
        flat_requests = [request for row in requests.values() for request in row]
        scores = likelihood.score_causal(self._model, flat_requests).reshape(len(requests), -1)
        return dict(zip(requests, scores.tolist(), strict=True))

    def _score_decoder_outputs(
        self, contexts: list[str], replies: Sequence[str]
    ) -> dict[int, list[float]]:
        encoded_contexts = enumerate(self._encode_texts(contexts))
        context_ids = {
            index: ids for index, ids in encoded_contexts if self._fits_context(len(ids))
        }
        reply_ids = self._tokenizer(list(replies), add_special_tokens=False)["input_ids"]
        scores = likelihood.score_encoder_decoder(self._model, [*context_ids.values()], reply_ids)
        return dict(zip(context_ids, scores.tolist(), strict=True))

    def _format_conversation(self, conversation: Conversation) -> str:
        if not self._is_chat:
            return flatten_conversation(conversation)
        return self._tokenizer.apply_chat_template(
            conversation, tokenize=False, add_generation_prompt=True, **CHAT_TEMPLATE_VARIABLES
        )

    def _encode_texts(self, texts: list[str]) -> list[list[int]]:
        # A chat template writes its own special tokens.
        return self._tokenizer(texts, add_special_tokens=not self._is_chat)["input_ids"]

    def _fits_context(self, token_count: int) -> bool:
        return token_count <= self._max_length

    def _require_architecture(self, feature: str, *supported: Architecture) -> None:
        if self._architecture not in supported:
            raise UserError(
                f"{feature} needs a {' or '.join(supported)} language model, but the "
                f"`{self._config.model_type}` model in {self.directory} is {self._architecture}."
            )

    @cached_property
    def _is_chat(self) -> bool:
        return self._use_chat_template and bool(self._tokenizer.chat_template)

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = pretrained.load_tokenizer(self.directory)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer

    @cached_property
    def _config(self) -> Any:
        with pretrained.handle_loading_errors(self.directory):
            return transformers.AutoConfig.from_pretrained(
                self.directory, **pretrained.OFFLINE_OPTIONS
            )

    @cached_property
    def _architecture(self) -> Architecture:
        config = self._config
        if config.is_encoder_decoder:
            return "encoder-decoder"
        is_masked = config.model_type in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        return "masked" if is_masked and not getattr(config, "is_decoder", False) else "causal"

    @cached_property
    def _max_length(self) -> int:
        position_count = pretrained.count_positions(self._config.get_text_config())
        return position_count if position_count > 0 else self._tokenizer.model_max_length

    @cached_property
    def _model(self) -> Any:
        self._device = choose_device(self._threads)
        overflows_in_fp16 = self._config.model_type.startswith(FLOAT16_OVERFLOW_FAMILIES)
        # Half precision changes log-probabilities in the first decimal, so only GPUs use it.
        if self._device.type == "cpu" or (overflows_in_fp16 and self._device.precision == "fp16"):
            self._device.precision = "fp32"
        if getattr(self._config, "activation_function", None) == "gelu_new":
            self._config.activation_function = "gelu_pytorch_tanh"  # The same function, fused.
        model_class = {
            "causal": transformers.AutoModelForCausalLM,
            "masked": transformers.AutoModelForMaskedLM,
            "encoder-decoder": transformers.AutoModelForSeq2SeqLM,
        }[self._architecture]
        with pretrained.handle_loading_errors(self.directory):
            model, loading_info = model_class.from_pretrained(
                self.directory,
                config=self._config,
                dtype=self._device.dtype,
                output_loading_info=True,
                **pretrained.OFFLINE_OPTIONS,
            )
        if absent_keys := sorted(loading_info["missing_keys"]):
            raise UserError(
                f"{self.directory} lacks {len(absent_keys)} of a language model's weights, such as "
                f"`{absent_keys[0]}`. Use a pretrained checkpoint that includes its output layer."
            )
        return model.to(self._device.type)
