"""The scores that reports quote: what each is called, and how it is written."""

MEASURES = {
    "accuracy": ("Accuracy", ".1%"),
    "macro_f1": ("Macro-F1", ".3f"),
    "recall": ("Recall", ".1%"),
    "precision": ("Precision", ".1%"),
    "specificity": ("Specificity", ".1%"),
    "kappa": ("Kappa", ".3f"),
    "auc": ("AUC", ".3f"),
    "log_loss": ("Log loss", ".3f"),
    "brier": ("Brier score", ".3f"),
    "rmse": ("RMSE", ",.2f"),
    "mae": ("Mean absolute error", ",.2f"),
}
NAMES = {measure: name for measure, (name, _) in MEASURES.items()}
FORMATS = {measure: style for measure, (_, style) in MEASURES.items()}
