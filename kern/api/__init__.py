"""A file for each verb that `import kern` offers."""
